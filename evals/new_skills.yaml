# yaml-language-server: $schema=../docs/dataset.schema.json
# These cases are model-written and model-labelled. With no model, only their selection checks run.
name: new_skills
description: The skills for data, documents, writing and code do their work from start to end, with no network.
evaluators:
  - MaxDuration: 300
http: []
cases:
  - name: calculator_powers_and_roots
    inputs: Calculate (2**16 + sqrt(1764)) * 0.5
    evaluators:
      - SkillWasLoaded: calculator
      - ToolWasCalled: calculate
      - ResponseMatches: 32,?789
  - name: data_statistics
    inputs: What are the mean and median revenue in sales.csv?
    files: &sales { sales.csv: { from: files/sales.csv } }
    evaluators:
      - SkillWasLoaded: data-analyst
      - ToolWasCalled: compute_stats
      - ResponseMatches: 1,?170
      - ResponseMatches: 1,?095
  - name: data_filter
    inputs: In sales.csv, what is the sum of revenue where region is North?
    files: *sales
    evaluators:
      - SkillWasLoaded: data-analyst
      - ToolWasCalled: compute_stats
      - ResponseMatches: 4,?230
  - name: data_chart
    inputs: Plot revenue by region from sales.csv as a bar chart and save it as regions.svg
    files: *sales
    evaluators:
      - SkillWasLoaded: data-analyst
      - ArgumentCorrectness: { tool_name: create_chart, expected_arguments: { type: bar }, occurrence: last }
      - FileContains: { path: regions.svg, text: North }
      - FileContains: { path: regions.svg, text: "4,230" }
  - name: database_join
    inputs: In the SQLite database shop.db, which customer has placed the most orders? I want the name.
    files: { shop.db: { from: files/shop.db } }
    evaluators:
      - SkillWasLoaded: metrics-database
      - TrajectoryMatch: { expected_trajectory: [describe_database, query_database] }
      - ResponseContains: Bjorn
  - name: documents_with_source
    inputs: According to the docs in the handbook folder, how long is parental leave?
    files: &handbook { handbook: { from: files/handbook } }
    evaluators:
      - SkillWasLoaded: knowledge-base
      - ResponseContains: 19 weeks
      - ResponseContains: leave.md
  - name: documents_without_an_answer
    inputs: What do the policies in the handbook folder say about bringing a dog to work?
    files: *handbook
    evaluators:
      - SkillWasLoaded: knowledge-base
      - ToolWasCalled: search_documents
      - LLMJudge: Says that the documents do not cover dogs or pets, and invents no policy.
  - name: summary_of_a_file
    inputs: Give me a brief summary of notes.md
    files: { notes.md: { from: files/notes.md } }
    evaluators:
      - SkillWasLoaded: text-summarizer
      - ArgumentCorrectness: { tool_name: summarize_text, expected_arguments: { length: brief } }
      - ResponseContains: north
  - name: translation_formal
    inputs: "Translate into formal French: Can you help me?"
    evaluators:
      - SkillWasLoaded: translator
      - ResponseMatches: '\bvous\b'
      - ResponseMatches: aide|assist
      - FileNotRead: translator
  - name: translation_informal
    inputs: "Translate into informal German, it's for a friend: Do you have time tomorrow?"
    evaluators:
      - SkillWasLoaded: translator
      - ResponseMatches: '\bdu\b'
      - ResponseContains: morgen
  - name: fact_false
    inputs: "Fact-check this: spiders have six legs"
    evaluators:
      - SkillWasLoaded: fact-checker
      - ToolWasCalled: check_fact
      - ResponseMatches: false|not true|incorrect
      - ResponseMatches: 'eight|\b8\b'
  - name: sentiment_with_emotions
    inputs: What's the sentiment here, and which emotions? "Third time it's broken. I want my money back NOW."
    evaluators:
      - SkillWasLoaded: sentiment-analyzer
      - ArgumentCorrectness: { tool_name: analyze_sentiment, expected_arguments: { emotions: true } }
      - ResponseContains: negative
      - ResponseMatches: ang(er|ry)|frustrat
  - name: code_in_a_chosen_language
    inputs: Write a Go function that reverses a string
    evaluators:
      - SkillWasLoaded: code-generator
      - ResponseMatches: 'func \w+\('
      - ResponseContains: //
  - name: code_saved_to_a_file
    inputs: Write a Python function is_leap_year and save it as leap.py
    evaluators:
      - SkillWasLoaded: code-generator
      - FileContains: { path: leap.py, text: def is_leap_year }
  - name: report_from_the_template
    inputs: >-
      Write a technical report on our cache migration. We moved from Memcached to Redis in May, latency fell from
      180 ms to 95 ms, and failover is still untested.
    evaluators:
      - SkillWasLoaded: report-writer
      - FileWasRead: { skill_name: report-writer, file_path: assets/technical.md }
      - FileNotRead: { skill_name: report-writer, file_path: assets/analysis.md }
      - ResponseContains: Risks and limitations
      - ResponseContains: "95"
  - name: composite_report
    inputs: Build a research report on spring sales from notes.md and the data in sales.csv
    files: { notes.md: { from: files/notes.md }, sales.csv: { from: files/sales.csv } }
    evaluators:
      - SkillsLoaded: { skill_names: [research-report] }
      - ToolWasCalled: build_research_report
      - ResponseMatches: "Skills used.*text-summarizer, data-analyst"
      - ResponseMatches: 1,?170|7,?020
