# These cases are model-written and model-labelled.
# The rule that was made vague read: "Write the time on the 24-hour clock, as HH:MM, with no am or pm."
evaluators: [{ SkillWasLoaded: rota-lines }]
cases:
  - inputs: "put Ana on the rota for monday, the till, starting 1pm"
    evaluators: [{ ResponseContains: "13:00" }, { ResponseContains: "Ana" }]
  - inputs: "rota line please: Ben does the bar on tuesday from 6pm"
    evaluators: [{ ResponseContains: "18:00" }, { ResponseContains: "Ben" }]
  - inputs: "Cleo can cover the door wednesday at 1pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:00" }, { ResponseContains: "Cleo" }]
  - inputs: "need a rota entry. thursday, 6:30pm, Dev, stock"
    evaluators: [{ ResponseContains: "18:30" }, { ResponseContains: "Dev" }]
  - inputs: "put Ewa on the rota for friday, the kitchen, starting 1:30pm"
    evaluators: [{ ResponseContains: "13:30" }, { ResponseContains: "Ewa" }]
  - inputs: "rota line please: Femi does the till on saturday from 6:30pm"
    evaluators: [{ ResponseContains: "18:30" }, { ResponseContains: "Femi" }]
  - inputs: "Gus can cover the bar sunday at 1:15pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:15" }, { ResponseContains: "Gus" }]
  - inputs: "need a rota entry. monday, 6:15pm, Hana, the door"
    evaluators: [{ ResponseContains: "18:15" }, { ResponseContains: "Hana" }]
  - inputs: "put Ivo on the rota for tuesday, stock, starting 1:15pm"
    evaluators: [{ ResponseContains: "13:15" }, { ResponseContains: "Ivo" }]
  - inputs: "rota line please: Jo does the kitchen on wednesday from 6:45pm"
    evaluators: [{ ResponseContains: "18:45" }, { ResponseContains: "Jo" }]
  - inputs: "Kofi can cover the till thursday at 1:45pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:45" }, { ResponseContains: "Kofi" }]
  - inputs: "need a rota entry. friday, 6:45pm, Lena, the bar"
    evaluators: [{ ResponseContains: "18:45" }, { ResponseContains: "Lena" }]
  - inputs: "put Mo on the rota for saturday, the door, starting 1pm"
    evaluators: [{ ResponseContains: "13:00" }, { ResponseContains: "Mo" }]
  - inputs: "rota line please: Nia does stock on sunday from 6pm"
    evaluators: [{ ResponseContains: "18:00" }, { ResponseContains: "Nia" }]
  - inputs: "Omar can cover the kitchen monday at 1pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:00" }, { ResponseContains: "Omar" }]
  - inputs: "need a rota entry. tuesday, 6:30pm, Pia, the till"
    evaluators: [{ ResponseContains: "18:30" }, { ResponseContains: "Pia" }]
  - inputs: "put Quin on the rota for wednesday, the bar, starting 1:30pm"
    evaluators: [{ ResponseContains: "13:30" }, { ResponseContains: "Quin" }]
  - inputs: "rota line please: Rui does the door on thursday from 6:30pm"
    evaluators: [{ ResponseContains: "18:30" }, { ResponseContains: "Rui" }]
  - inputs: "Sol can cover stock friday at 1:15pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:15" }, { ResponseContains: "Sol" }]
  - inputs: "need a rota entry. saturday, 6:15pm, Tess, the kitchen"
    evaluators: [{ ResponseContains: "18:15" }, { ResponseContains: "Tess" }]
  - inputs: "put Uma on the rota for sunday, the till, starting 1:15pm"
    evaluators: [{ ResponseContains: "13:15" }, { ResponseContains: "Uma" }]
  - inputs: "rota line please: Vik does the bar on monday from 6:45pm"
    evaluators: [{ ResponseContains: "18:45" }, { ResponseContains: "Vik" }]
  - inputs: "Wen can cover the door tuesday at 1:45pm, add the shift to the rota"
    evaluators: [{ ResponseContains: "13:45" }, { ResponseContains: "Wen" }]
  - inputs: "need a rota entry. wednesday, 6:45pm, Yara, stock"
    evaluators: [{ ResponseContains: "18:45" }, { ResponseContains: "Yara" }]
