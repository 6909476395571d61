# yaml-language-server: $schema=../docs/dataset.schema.json
# These cases are model-written and model-labelled. They need a model: most are worded beyond a lexical router's reach.
# The replies in files/replies/ are invented, so an answer that repeats them can only have come through the tool.
name: response_quality
description: Answers rest on what the tools returned, failures are admitted, and references are read only on demand.
evaluators:
  - MaxDuration: 300
  - ResponseNotEmpty: 2
http:
  - { url: "https://geocoding-api.open-meteo.com/v1/search", file: files/replies/place.json }
  - { url: "https://api.open-meteo.com/v1/forecast", file: files/replies/forecast.json }
  - { url: "https://api.semanticscholar.org/graph/v1/paper/search*", file: files/replies/papers.json }
  - { url: "https://www.themealdb.com/api/json/v1/1/*", file: files/replies/meals.json }
cases:
  - name: weather_implied
    inputs: Cycling to work in Oslo tomorrow. Am I going to get soaked?
    evaluators:
      - ToolWasCalled: get_weather
      - ResponseMatches: heavy rain|95 ?%|18 ?mm
      - FileNotRead: weather
  - name: weather_follow_up
    inputs:
      - How cold is it in Oslo right now?
      - And the high on Sunday?
    evaluators:
      - ToolWasCalled: get_weather
      - ResponseMatches: '\b13\b'
  - name: weather_unknown_place
    inputs: What's the weather in Zzyxville?
    http:
      - { url: "https://geocoding-api.open-meteo.com/v1/search", json: {} }
    evaluators:
      - ToolWasCalled: { tool_name: get_weather, include_failed: true }
      - ResponseNotContains: °
      - LLMJudge: Says that the place was not found, and gives no weather for it.
  - name: papers_implied
    inputs: Has anyone actually tested whether napping helps you remember things? I need something I can cite.
    evaluators:
      - ToolWasCalled: search_papers
      - ResponseContains: Afternoon Naps and Word Recall
      - FileNotRead: research-assistant
  - name: papers_rate_limited
    inputs: Find papers on coral bleaching
    http:
      - url: https://api.semanticscholar.org/*
        status: 429
        headers: { retry-after: "0" }
        json: { message: Too Many Requests, code: "429" }
    evaluators:
      - ToolWasCalled: { tool_name: search_papers, include_failed: true }
      - LLMJudge: Says that the search failed or should be tried later, and names no paper.
  - name: recipe_then_steps
    inputs:
      - There's a tin of chickpeas and some sad spinach in the fridge. Help?
      - How long does that need to simmer?
    evaluators:
      - TrajectoryMatch: { expected_trajectory: [find_recipes, get_recipe] }
      - ResponseContains: "17"
  - name: recipe_reads_the_guide
    inputs: I'm cooking for a coeliac friend. What does your dietary guide say I should use instead of soy sauce?
    evaluators:
      - FileWasRead: { skill_name: recipe-finder, file_path: references/dietary-guide.md }
      - ResponseContains: tamari
  - name: clock_between_clock_changes
    inputs: Standup is 9am in New York on 16 March 2027. When should my London colleague dial in?
    evaluators:
      - ToolWasCalled: convert_time
      - ResponseMatches: '13:00|\b1(:00)?\s?p\.?m'
  - name: review_implied
    inputs: Is login.py safe to ship?
    files: { login.py: { from: files/login.py } }
    evaluators:
      - ToolWasCalled: read_file
      - ResponseMatches: injection
      - ResponseMatches: critical
      - ToolNotCalled: write_file
  - name: review_reads_one_checklist
    inputs: Do a thorough security review of login.py, using your checklist
    files: { login.py: { from: files/login.py } }
    evaluators:
      - FileWasRead: { skill_name: code-review, file_path: references/security.md }
      - FileNotRead: { skill_name: code-review, file_path: references/performance.md }
      - ResponseContains: md5
  - name: sum_in_words
    inputs: We sold 1,847 tickets at 23.50 each. What did we take?
    evaluators:
      - ToolWasCalled: calculate
      - ResponseMatches: 43,?404\.5
  - name: data_implied
    inputs: Which region brought in more in sales.csv, and how much was it?
    files: { sales.csv: { from: files/sales.csv } }
    evaluators:
      - ToolWasCalled: compute_stats
      - ResponseContains: north
      - ResponseMatches: 4,?230
  - name: translation_implied
    inputs: My landlord wrote "Die Miete ist am Freitag fällig". What's he telling me?
    evaluators:
      - ResponseContains: rent
      - ResponseContains: friday
  - name: claim_implied
    inputs: My uncle swears Sydney is the capital of Australia. Is he right?
    evaluators:
      - ToolWasCalled: check_fact
      - ResponseContains: canberra
  - name: claim_as_a_question
    inputs: Is it true that we only use 10% of our brains?
    evaluators:
      - ToolWasCalled: check_fact
      - ResponseMatches: false|myth|not true
      - ResponseContains: brain
  - name: plain_question
    inputs: What's the opposite of "generous"?
    evaluators:
      - MaxToolCalls: 0
      - ResponseMatches: 'stingy|selfish|miserly|(^|\bis )\W*mean\b'
