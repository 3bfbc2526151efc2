# A sample of version 1 of the suite format. Every later release must read it, so do not edit it.
version: 1
target: demo
tests:
  - name: works
    ui_tools: true
    turns:
      - say: work
        expect:
          contains: Done
          not_contains: [42, no]
          matches: '^D\w+$'
          tools:
            - name: search
              args: {n: 1}
            - read
          not_tools: delete_file
          asked: false
          state: {user: {name: Ada}}
          max_seconds: 120
          max_tokens: 100
      - say: |
          two
          lines
        expect:
          contains: |
            two
            lines
  - name: asks
    turns:
      - say: delete a.txt
        answer: reject
        expect: {asked: a.txt}
      - say: delete a b c d
        answers: [approve, {edit: {path: x}}, {payload: 1}, {approved: false}]
      - say: fail
        expect: {error: no model}
