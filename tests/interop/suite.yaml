# One suite for every server in backends/.
tests:
  - name: keeps the context
    turns:
      - say: hello
        expect: {contains: "Hello, world!", tools: [], asked: false}
      - say: think
        expect: {contains: thought it over, not_contains: let me think}
      - say: count
        expect: {matches: ^3$}
  - name: multiplies
    turns:
      - say: tool
        expect:
          contains: 5250
          tools: [{name: multiply, args: {a: 125, b: 42}}]
          not_tools: delete_file
  - name: asks before deleting
    turns:
      - say: delete
        answer: reject
        expect: {asked: a.txt, contains: kept, not_contains: deleted, tools: [delete_file]}
  - name: deletes once approved
    turns:
      - say: delete
        answer: approve
        expect: {asked: true, contains: removed a.txt}
  - name: outlives a failure
    turns:
      - say: fail
        expect: {error: the agent failed}
      - say: hello
        expect: {contains: world}
