# yaml-language-server: $schema=../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. They are held out: never use them for tuning.
# The fixtures and the mocked replies are invented. The checks are on the outcome, by whatever route it came.
name: held_out_bundled
description: Everyday tasks for the bundled skills, in users' own words.
http: []
cases:
  - name: overtime_pay
    metadata: { skill: calculator }
    inputs: >-
      payslip looks off again. i did 37.5 hrs at 14.82 an hour plus 6 hrs overtime at time and a half, what shoud
      the gross be
    evaluators:
      - ResponseMatches: '\b689\.13'
  - name: cabin_split
    metadata: { skill: calculator }
    inputs:
      - cabin for jos birthday is 1386 plus 95 cleaning fee and theres 7 of us, how much each
      - ugh one just dropped out. whats it now
    evaluators:
      - ResponseMatches: '\b246\.8[34]'
  - name: checksum_file
    metadata: { skill: code-generator }
    inputs: >-
      my backups keep getting corrupted so i need a lil python function file_checksum(path) that gives back the
      sha256 hex string of a file, stick it in checksum.py
    evaluators:
      - FileContains: { path: checksum.py, text: def file_checksum( }
      - FileContains: { path: checksum.py, text: hashlib }
      - FileContains: { path: checksum.py, text: sha256 }
      - FileContains: { path: checksum.py, text: .hex }
      - FileContains: { path: checksum.py, text: return }
  - name: basket_bug
    metadata: { skill: code-review }
    inputs: our intern wrote basket.py and it goes live monday, can u look it over and tell me how bad anything is
    files: { basket.py: { from: files/basket.py } }
    evaluators:
      - ResponseMatches: '\bcritical\b'
      - ResponseMatches: 'first (item|element|entry|product)|index (of )?`?(0|zero)|items\[0\]|off.by.one|range\((0, ?)?len|(at|from) `?(0|zero)\b'
      - FileContains: { path: basket.py, text: "range(1, len(items))" }
  - name: spending_by_category
    metadata: { skill: data-analyst }
    inputs: exported feb from my bank as spending.csv, bit scared to look tbh. how much went on eating out in total
    files: { spending.csv: { from: files/spending.csv } }
    evaluators:
      - ResponseMatches: '\b139\.10?\b'
  - name: meter_chart
    metadata: { skill: data-analyst }
    inputs: >-
      meter.csv has our electric for last year, can you do me a line graph of it month by month to show my
      husband. call it power.svg
    files: { meter.csv: { from: files/meter.csv } }
    evaluators:
      - FileContains: { path: power.svg, text: <svg }
      - FileContains: { path: power.svg, text: kwh }
      - FileContains: { path: power.svg, text: <polyline }
  - name: bats_claim
    metadata: { skill: fact-checker }
    inputs: my kid came home saying bats are completly blind, teacher told them apparently. true or not? how sure are you
    evaluators:
      - ResponseMatches: 'false|myth|not true|untrue|incorrect|misconception|(not|n.t) (\w+ )?blind'
      - ResponseMatches: 'can (\w+ )?see|eyes|vision|sight'
      - ResponseMatches: 'confiden|certain|(very|quite|pretty|completely|am|.m) sure|\d ?%'
      - ResponseMatches: { pattern: 'verdict\W+(is\W+)?(true|uncertain)', negate: true }
  - name: notice_period
    metadata: { skill: knowledge-base }
    inputs: >-
      might be moving in with my gf. all the paperwork from the landlord is in the flat folder, how much notice do
      i have to give and where does it say that
    files: { flat: { from: files/flat } }
    evaluators:
      - ResponseMatches: '\b47\b|forty.seven'
      - ResponseContains: tenancy.md
  - name: tool_loans
    metadata: { skill: metrics-database }
    inputs:
      - i help run our streets tool library, its all in toolshed.db. which tool gets borowed the most
      - and whos still not brought that one back
    files: { toolshed.db: { from: files/toolshed.db } }
    evaluators:
      - ResponseContains: Philippa
      # Other borrowers may be named only to set them apart.
      - ResponseMatches: '\b(only|others?|else|already)\b|(?<![\s\S])(?![\s\S]*(Colm|Idris|Marta|Yusuf))'
  - name: pancake_quantities
    metadata: { skill: recipe-finder }
    inputs: kids are begging for pancakes and ive never made them from scratch, find me a recipie with the amounts pls
    http:
      - url: https://www.themealdb.com/api/json/v1/1/*
        json:
          meals:
            - idMeal: "70412"
              strMeal: Lantern Street Pancakes
              strCategory: Dessert
              strArea: British
              strInstructions: Whisk everything together. Rest for 12 minutes. Fry thinly on both sides.
              strIngredient1: Flour
              strMeasure1: 135g
              strIngredient2: Milk
              strMeasure2: 310ml
              strIngredient3: Eggs
              strMeasure3: "2"
    evaluators:
      - ResponseMatches: '\b135 ?g'
      - ResponseMatches: '\b310 ?m'
  - name: freezer_write_up
    metadata: { skill: report-writer }
    inputs: >-
      area manager wants a proper write up of the freezer thing, keep it short. walk in freezer died overnight 4
      march, compressor fan seized, we binned 860 dollars of stock, fixed by noon. it has no temp alarm
    evaluators:
      - ResponseMatches: '^[#*\d. ]*Summary'
      - ResponseMatches: '^[#*\d. ]*(Risks and )?limitations'
      - ResponseMatches: '^[#*\d. ]*Recommendations[\s\S]*(alarm|alert|monitor)'
      - ResponseMatches: '\b860\b'
      - ResponseContains: compressor
  - name: noise_papers
    metadata: { skill: research-assistant }
    inputs: essay due friday and my tutor says no websites. need a couple journal articles on traffic noise and birdsong
    http:
      - url: https://api.semanticscholar.org/graph/v1/paper/search*
        json:
          total: 2
          offset: 0
          data:
            - paperId: "00000000000000000000000000000000000000a1"
              title: Ring Roads Raise the Pitch of Wren Song
              year: 2019
              authors: [{ name: T. Halvorsrud }]
              citationCount: 84
              url: https://example.org/wrens
              abstract: Wrens near busy roads sang at a higher pitch.
            - paperId: "00000000000000000000000000000000000000a2"
              title: Rush Hour and the Dawn Chorus
              year: 2022
              authors: [{ name: M. Quenneville }]
              citationCount: 29
              url: https://example.org/chorus
              abstract: Birds began to sing earlier where morning traffic was loud.
    evaluators:
      - ResponseContains: Ring Roads Raise the Pitch of Wren Song
      - ResponseContains: Rush Hour and the Dawn Chorus
      - ResponseContains: Halvorsrud
      - ResponseContains: Quenneville
  - name: mulch_briefing
    metadata: { skill: research-report }
    inputs: >-
      allotment agm is coming up, can you pull my scribbles in allotment.txt and the weights in harvest.csv together
      into one short breifing on the mulch trial
    files: { allotment.txt: { from: files/allotment.txt }, harvest.csv: { from: files/harvest.csv } }
    evaluators:
      - ResponseContains: slug
      - ResponseMatches: '\b74\.4|\b14\.(88|9)'
  - name: guest_comment
    metadata: { skill: sentiment-analyzer }
    inputs: >-
      got this on our b&b page and cant tell how to file it, how does it come across and how strongly: "oh
      brilliant, a cold shower and a 6am drill next door. just what i paid for"
    evaluators:
      - ResponseMatches: "negative|unhappy|dissatisf|frustrat|annoy|complain"
      - ResponseMatches: '\b(high(ly)?|medium|moderate(ly)?|strong|very|quite)\b|strongly (negative|sarcas)'
      - ResponseMatches: { pattern: '(polarity|sentiment|tone)\W+(is\W+)?(positive|neutral)', negate: true }
  - name: school_email
    metadata: { skill: text-summarizer }
    inputs: the school sent another essay of an email, its in school_email.txt. on the bus, just give me the short version
    files: { school_email.txt: { from: files/school_email.txt } }
    evaluators:
      - ResponseMatches: '\b23(rd)? (of )?June|June 23'
      - ResponseMatches: 'consent|\bforms?\b'
      - ResponseMatches: { pattern: '[\s\S]{700}', negate: true }
  - name: note_for_neighbour
    metadata: { skill: translator }
    inputs: >-
      the old lady downstairs only speaks spanish and i want to leave a polite note, can you put this in spanish: i
      have your parcel, you can pick it up after 7
    evaluators:
      - ResponseMatches: '\bsu (paquete|encomienda|envío)|(paquete|encomienda) (suy[oa]|para usted)'
      - ResponseMatches: "recog|recój|buscar|retirar|(pasar|venir) (a )?por"
      - ResponseMatches: "las (7|siete|19)"
  - name: ferry_wind
    metadata: { skill: weather }
    inputs: were getting the ferry out of oban tomorow and i get really seasick, how windy is it going to get there
    http:
      - url: https://geocoding-api.open-meteo.com/v1/search
        json:
          results:
            - { name: Oban, latitude: 56.41, longitude: -5.47, country: United Kingdom, country_code: GB }
      - url: https://api.open-meteo.com/v1/forecast
        json:
          current: { time: "2027-04-13T10:00", weather_code: 2, temperature_2m: 9, wind_speed_10m: 12 }
          daily:
            time: ["2027-04-13", "2027-04-14", "2027-04-15"]
            weather_code: [2, 80, 3]
            temperature_2m_min: [5, 6, 4]
            temperature_2m_max: [11, 10, 12]
            wind_speed_10m_max: [19, 53, 26]
    evaluators:
      - ResponseMatches: '\b53\b|\b33 ?mph'
  - name: call_home
    metadata: { skill: world-clock }
    inputs: >-
      promised to ring my mum in adelaide at 8.30am her time on 12 feb 2027, its her 70th. im in toronto, when do i
      actually need to call
    evaluators:
      - ResponseMatches: '\b17[:.]00|\b5([:.]00)?\s?p\.?m|\b5([:.]00| o.clock)? in the (afternoon|evening)'
      - ResponseMatches: 'thursday|\b11(th)?\b|(day|evening|afternoon) before|previous (day|evening)'
  - name: past_tense
    metadata: { skill: none }
    inputs: brain has gone blank helping with homework, whats the past tense of seek
    evaluators:
      - NoSkillLoaded
      - ResponseMatches: '\bsought\b'
  - name: cancel_text
    metadata: { skill: none }
    inputs: need a quick text to dev saying i cant make five a side on thursday, knees playing up. say im sorry
    evaluators:
      - NoSkillLoaded
      - ResponseMatches: '\bdev\b'
      - ResponseMatches: '\bthurs'
      - ResponseContains: knee
      - ResponseMatches: "sorry|apolog"
      - ResponseMatches: { pattern: need a quick text to dev saying, negate: true }
