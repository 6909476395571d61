# yaml-language-server: $schema=../docs/dataset.schema.json
# These cases are model-written and model-labelled. They check selection alone, so they also run with no model.
# The replies in files/replies/ are invented, in the shape that each service documents.
name: skill_loading
description: The right bundled skill loads for a request, and none loads when none is needed.
http:
  - { url: "https://geocoding-api.open-meteo.com/v1/search", file: files/replies/place.json }
  - { url: "https://api.open-meteo.com/v1/forecast", file: files/replies/forecast.json }
  - { url: "https://api.semanticscholar.org/graph/v1/paper/search*", file: files/replies/papers.json }
  - { url: "https://api.semanticscholar.org/graph/v1/*", json: { total: 0, offset: 0 } }
  - { url: "https://www.themealdb.com/api/json/v1/1/*", file: files/replies/meals.json }
cases:
  - name: weather_now
    inputs: What's the weather like in Oslo right now?
    evaluators: [SkillWasLoaded: weather]
  - name: weather_rain
    inputs: Is it going to rain in Oslo tomorrow?
    evaluators: [SkillWasLoaded: weather]
  - name: papers_on_a_topic
    inputs: Find me some recent papers on sleep and memory
    evaluators: [SkillWasLoaded: research-assistant]
  - name: papers_studies
    inputs: Are there any scientific studies on whether naps help you learn?
    evaluators: [SkillWasLoaded: research-assistant]
  - name: recipe_from_ingredients
    inputs: I've got chickpeas and spinach, what can I cook tonight?
    evaluators: [SkillWasLoaded: recipe-finder]
  - name: recipe_for_a_diet
    inputs: need a vegan curry recipe
    evaluators: [SkillWasLoaded: recipe-finder]
  - name: clock_now
    inputs: What time is it in Mumbai?
    evaluators: [SkillWasLoaded: world-clock]
  - name: clock_meeting
    inputs: Our meeting is at 9am San Francisco time. What time is that in Berlin?
    evaluators: [SkillWasLoaded: world-clock]
  - name: review_file
    inputs: Can you review login.py for security problems?
    files: { login.py: { from: files/login.py } }
    evaluators: [SkillWasLoaded: code-review]
  - name: review_snippet
    inputs: "Any bugs in this function? def mean(xs): return sum(xs) / len(xs)"
    evaluators: [SkillWasLoaded: code-review]
  - name: calculate_expression
    inputs: Calculate (2**16 + sqrt(1764)) * 0.5
    evaluators: [SkillWasLoaded: calculator]
  - name: calculate_tip
    inputs: How much is an 18% tip on $64.50?
    evaluators: [SkillWasLoaded: calculator]
  - name: data_outliers
    inputs: Are there any outliers or missing values in sales.csv?
    files: { sales.csv: { from: files/sales.csv } }
    evaluators: [SkillWasLoaded: data-analyst]
  - name: data_chart
    inputs: Make a bar chart of revenue by region from sales.csv
    files: { sales.csv: { from: files/sales.csv } }
    evaluators: [SkillWasLoaded: data-analyst]
  - name: database_tables
    inputs: What tables are in my SQLite database shop.db?
    files: { shop.db: { from: files/shop.db } }
    evaluators: [SkillWasLoaded: metrics-database]
  - name: database_query
    inputs: Query shop.db for the customer with the most orders
    files: { shop.db: { from: files/shop.db } }
    evaluators: [SkillWasLoaded: metrics-database]
  - name: documents_policy
    inputs: What does our handbook say about parental leave? It's in the handbook folder.
    files: { handbook: { from: files/handbook } }
    evaluators: [SkillWasLoaded: knowledge-base]
  - name: documents_search
    inputs: Search the docs in ./handbook for the rules on travel expenses
    files: { handbook: { from: files/handbook } }
    evaluators: [SkillWasLoaded: knowledge-base]
  - name: summary_of_file
    inputs: Summarize notes.md in two sentences
    files: { notes.md: { from: files/notes.md } }
    evaluators: [SkillWasLoaded: text-summarizer]
  - name: summary_key_points
    inputs: "Give me the key points of this email: Hi all, the launch moves to 14 May because the audit isn't finished. Priya owns the checklist. Please hold all announcements until then."
    evaluators: [SkillWasLoaded: text-summarizer]
  - name: translate_formal
    inputs: "Translate into formal German: Could you send me the invoice?"
    evaluators: [SkillWasLoaded: translator]
  - name: translate_phrase
    inputs: How do you say "where is the station" in Japanese?
    evaluators: [SkillWasLoaded: translator]
  - name: fact_verify
    inputs: Can you verify the claim that goldfish have a three-second memory?
    evaluators: [SkillWasLoaded: fact-checker]
  - name: fact_check_claim
    inputs: "Fact check this: the Great Wall of China is visible from the Moon"
    evaluators: [SkillWasLoaded: fact-checker]
  - name: sentiment_polarity
    inputs: Is this comment positive or negative? "Arrived late and the box was crushed."
    evaluators: [SkillWasLoaded: sentiment-analyzer]
  - name: sentiment_tone
    inputs: 'What''s the tone of this message from my boss: "Fine. Do whatever you want."'
    evaluators: [SkillWasLoaded: sentiment-analyzer]
  - name: generate_function
    inputs: Write a Python function that removes duplicates from a list but keeps the order
    evaluators: [SkillWasLoaded: code-generator]
  - name: generate_script
    inputs: I need a shell script that renames every .jpeg in a folder to .jpg
    evaluators: [SkillWasLoaded: code-generator]
  - name: report_incident
    inputs: "Draft an incident report: checkout was down for 40 minutes on Monday because a certificate expired"
    evaluators: [SkillWasLoaded: report-writer]
  - name: report_write_up
    inputs: Write up notes.md as a technical report with recommendations
    files: { notes.md: { from: files/notes.md } }
    evaluators: [SkillWasLoaded: report-writer]
  - name: research_report
    inputs: Put together a research report on our spring sales from notes.md and sales.csv
    files: { notes.md: { from: files/notes.md }, sales.csv: { from: files/sales.csv } }
    evaluators: [SkillWasLoaded: research-report]
  - name: research_briefing
    inputs: I need a briefing that combines the notes in notes.md with the data in sales.csv
    files: { notes.md: { from: files/notes.md }, sales.csv: { from: files/sales.csv } }
    evaluators: [SkillWasLoaded: research-report]

  # Near misses: the request also has words of another skill.
  - name: review_of_a_product
    inputs: What's the sentiment of this review? "Great sound, but the battery died in a week."
    evaluators: [SkillWasLoaded: sentiment-analyzer, SkillNotLoaded: code-review]
  - name: papers_about_weather
    inputs: Find academic papers about machine learning for weather prediction
    evaluators: [SkillWasLoaded: research-assistant, SkillNotLoaded: weather]
  - name: translate_small_talk
    inputs: Translate "it will rain tomorrow" into French
    evaluators: [SkillWasLoaded: translator, SkillNotLoaded: weather]
  - name: code_about_time
    inputs: Write a JavaScript function that formats a date as YYYY-MM-DD
    evaluators: [SkillWasLoaded: code-generator, SkillNotLoaded: world-clock]
  - name: myth_about_food
    inputs: Is it a myth that searing meat seals in the juices, or is it true?
    evaluators: [SkillWasLoaded: fact-checker, SkillNotLoaded: recipe-finder]
  - name: papers_not_a_report
    inputs: Who has cited the paper "Attention Is All You Need"?
    evaluators: [SkillWasLoaded: research-assistant, SkillNotLoaded: research-report]

  # No skill is needed.
  - name: greeting
    inputs: Hi there, how are you?
    evaluators: [NoSkillLoaded]
  - name: thanks
    inputs: Thanks, that's all for today
    evaluators: [NoSkillLoaded]
  - name: joke
    inputs: Tell me a joke about penguins
    evaluators: [NoSkillLoaded]
  - name: pet_names
    inputs: Suggest three names for a black kitten
    evaluators: [NoSkillLoaded]
  - name: idiom_time
    inputs: I had a great time at my sister's wedding
    evaluators: [NoSkillLoaded]
  - name: opinion
    inputs: Who would win in a fight, a bear or a gorilla?
    evaluators: [NoSkillLoaded]
