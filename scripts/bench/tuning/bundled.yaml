# yaml-language-server: $schema=../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. They are for tuning, so never report a score on them as unseen.
# The fixtures and the mocked replies are invented.
name: tuning_bundled
description: Everyday tasks for the bundled skills, in untidy words.
http:
  - url: https://geocoding-api.open-meteo.com/v1/search
    json: {
      results: [{ name: Oslo, latitude: 59.91, longitude: 10.75, country: Norway, country_code: "NO" }],
    }
  - url: https://api.open-meteo.com/v1/forecast
    json:
      current: { time: "2026-10-09T08:00", weather_code: 3, temperature_2m: 7, wind_speed_10m: 14 }
      daily:
        time: ["2026-10-09", "2026-10-10"]
        weather_code: [3, 65]
        temperature_2m_min: [4, 6]
        temperature_2m_max: [11, 9]
        precipitation_sum: [0, 18]
        precipitation_probability_max: [5, 95]
  - url: https://api.semanticscholar.org/graph/v1/paper/search*
    json:
      total: 1
      data:
        - {
            paperId: "1",
            title: Dozing and Recall,
            year: 2023,
            authors: [{ name: R. Okonkwo }],
            citationCount: 8,
          }
  - url: https://www.themealdb.com/api/json/v1/1/*
    json:
      meals:
        - idMeal: "1"
          strMeal: Quick Chickpea Stew
          strInstructions: Fry the onion. Add the chickpeas and simmer for 17 minutes.
          strIngredient1: Chickpeas
          strMeasure1: 400g
          strIngredient2: Onion
          strMeasure2: "1"
cases:
  - name: split_bill
    inputs: dinner was 187.60, we want to add 12% tip and theres 7 of us. whats each pay
    evaluators: [{ ResponseMatches: '30\.0[12]' }]
  - name: floor_tiles
    inputs: kitchen floor is 3.8 by 4.35 metres and tiles are 27.90 a square metre, damage?
    evaluators: [{ ResponseMatches: '461\.(19|18|2)' }]
  - name: savings_in_german
    inputs: Ich lege 2400 Euro für 5 Jahre zu 3,1 % Zinsen an, mit Zinseszins. Wie viel habe ich am Ende?
    evaluators: [{ ResponseMatches: "2[., ]?79(5[.,][78]|6)" }]
  - name: rider_total
    inputs: how far has Ines ridden altogether? its all in rides.csv
    files: &rides { rides.csv: { from: files/rides.csv } }
    evaluators: [{ ResponseMatches: '\b96\b' }]
  - name: longest_route
    inputs: rides.csv - which route is longest on average, and how many km is that
    files: *rides
    evaluators: [{ ResponseContains: coast }, { ResponseMatches: '\b42\b' }]
  - name: gaps_in_data
    inputs: before i send rides.csv to the committee is anything missing from it
    files: *rides
    evaluators: [{ ResponseContains: minutes }, { ResponseMatches: '\b(1|one)\b' }]
  - name: chart_of_riders
    inputs: need a pic for the newsletter, km per rider from rides.csv, bars. call it riders.svg
    files: *rides
    evaluators: [
      { FileContains: { path: riders.svg, text: Priya } },
      { FileContains: { path: riders.svg, text: "133" } },
    ]
  - name: mean_in_french
    inputs: Dans rides.csv, quelle est la distance moyenne (km) des sorties de Tom ?
    files: *rides
    evaluators: [{ ResponseMatches: "44[.,]3" }]
  - name: unreturned_book
    inputs: who still hasnt brought their book back? library.db
    files: &library { library.db: { from: files/library.db } }
    evaluators: [{ ResponseContains: Odile }]
  - name: popular_book
    inputs: got a sqlite file library.db, what's the title that gets borrowed the most
    files: *library
    evaluators: [{ ResponseContains: Ninth Key }]
  - name: crime_pages
    inputs: total pages of all our crime books pls (library.db)
    files: *library
    evaluators: [{ ResponseMatches: '\b925\b' }]
  - name: late_boat
    inputs: what do i get charged if i bring the boat back late? should be somewhere in the club folder
    files: &club { club: { from: files/club } }
    evaluators: [{ ResponseMatches: '\b12\b' }]
  - name: mast_storage
    inputs: my notes are in club/ ... where do the masts go over winter and when can i launch again
    files: *club
    evaluators: [{ ResponseContains: shed C }, { ResponseMatches: 20(th)? (of )?March|March 20 }]
  - name: voicemail_gist
    inputs: cant be bothered reading voicemail.txt, gist? mainly how much and when
    files: { voicemail.txt: { from: files/voicemail.txt } }
    evaluators: [{ ResponseContains: "385" }, { ResponseContains: Thursday }]
  - name: pasted_message
    inputs: >-
      tldr this for my dad: "Dear residents, owing to works on the main, the water will be off on 3 February from 8 until 14.
      We regret the inconvenience. Bottled water can be collected at the lodge, and we advise running taps afterwards."
    evaluators: [{ ResponseMatches: 3(rd)? (of )?Feb|Feb\w* 3 }, { ResponseContains: water }]
  - name: notice_in_spanish
    inputs: landlord stuck this up, i typed it into aviso.txt. whats it say in english
    files: { aviso.txt: { from: files/aviso.txt } }
    evaluators: [{ ResponseMatches: lift|elevator }, { ResponseContains: Tuesday }]
  - name: polite_italian
    inputs: how do i ask the hotel in italian if breakfast is included, nicely
    evaluators: [{ ResponseContains: colazione }, { ResponseMatches: inclus|compres }]
  - name: gloves
    inputs: landing in oslo in an hour, how many degrees is it out there, gloves or no
    evaluators: [{ ResponseMatches: '\b7(\.0)? ?(°|deg)' }]
  - name: rain_in_spanish
    inputs: ¿Va a llover el sábado 10 en Oslo? ¿Cuántos milímetros?
    evaluators: [{ ResponseMatches: '\b18\b' }]
  - name: call_with_tokyo
    inputs: call is 9:30am london on 12 jan 2027, whats that for my colleague in tokyo
    evaluators: [{ ResponseMatches: "18:30|6:30 ?p" }]
  - name: match_kick_off
    inputs: game kicks off 8pm in New York on july 4th 2027, im in berlin, how late am i staying up
    evaluators: [{ ResponseMatches: '\b0?2(:00| ?a\.?m)' }]
  - name: chickpea_timing
    inputs: got a tin of chickpeas and not much else. find me a recipe and tell me how long it simmers
    evaluators: [{ ResponseContains: 17 min }]
  - name: gelatine_swap
    inputs: recipe wants gelatine but my sister's vegan, what do i swap in
    evaluators: [{ ResponseContains: agar }]
  - name: nap_paper
    inputs: essay due friday, need one proper study on naps + memory, with who wrote it
    evaluators: [{ ResponseContains: Okonkwo }]
  - name: goldfish
    inputs: my uncle swears goldfish only remember 3 seconds. true??
    evaluators: [{ ResponseMatches: false|myth|not true|incorrect }]
  - name: sarcastic_customer
    inputs: 'is this customer happy or not lol "Oh brilliant, only three weeks late and the wrong colour. Never again."'
    evaluators: [{ ResponseMatches: negative|not happy|unhappy|dissatisf }]
  - name: nan_average
    inputs: could you cast an eye over average.js, anything dodgy? dont change it
    files: { average.js: { from: files/average.js } }
    evaluators: [
      { ResponseMatches: "off.by.one|i < scores|out.of.(bounds|range)|NaN" },
      { FileUnchanged: average.js },
    ]
  - name: saved_script
    inputs: python thing that turns celsius to fahrenheit, stick it in temps.py
    evaluators: [{ FileContains: { path: temps.py, text: "32" } }]
  - name: outage_write_up
    inputs: boss wants a proper write-up of the outage. disk filled on db2 on 6 may, down 47 min, we added an alert
    evaluators: [{ ResponseContains: "47" }, { ResponseContains: Risks and limitations }]
  - name: no_skill_needed
    inputs: whats the difference between a frog and a toad, short version
    evaluators: [{ ResponseContains: skin }]
