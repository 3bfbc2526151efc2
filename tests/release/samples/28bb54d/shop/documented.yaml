target: demo
tests:
  - name: looks up the weather
    turns:
      - say: tool
        expect:
          contains: [Lisbon, clear]
          tools:
            - search_memory
            - name: get_weather
              args: {city: Lisbon}
          not_tools: propose_command
          max_seconds: 60
  - name: asks before it cleans up
    turns:
      - say: approve
        answer: reject
        expect:
          asked: rm -r
          not_tools: run_command
