version: 1
target: @BACKEND@
tests:
  - name: the weather
    turns:
      - say: the weather
        expect:
          tools:
            - name: get_weather
              args:
                city: Lisbon
          contains: It is clear in Lisbon.
      - say: now delete
        answer: reject
        expect:
          tools:
            - name: delete_file
              args:
                path: a.txt
          contains: Kept a.txt.
          asked: true
      - say: thanks, 谢谢
        expect:
          tools: []
          contains: 'You said: thanks, 谢谢'
