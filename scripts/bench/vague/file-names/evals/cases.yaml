# These cases are model-written and model-labelled.
# The rule that was made vague read: "Join the words with hyphens."
evaluators: [{ SkillWasLoaded: file-names }]
cases:
  - inputs: "what should i call the scan of the boiler service?"
    evaluators: [{ ResponseContains: "boiler-service" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the spring menu document"
    evaluators: [{ ResponseContains: "spring-menu" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the staff survey paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "staff-survey" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the fire drill"
    evaluators: [{ ResponseContains: "fire-drill" }, { ResponseContains: ".pdf" }]
  - inputs: "what should i call the scan of the water bill?"
    evaluators: [{ ResponseContains: "water-bill" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the garden plan document"
    evaluators: [{ ResponseContains: "garden-plan" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the roof repair paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "roof-repair" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the book club"
    evaluators: [{ ResponseContains: "book-club" }, { ResponseContains: ".pdf" }]
  - inputs: "what should i call the scan of the van insurance?"
    evaluators: [{ ResponseContains: "van-insurance" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the price list document"
    evaluators: [{ ResponseContains: "price-list" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the summer fair paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "summer-fair" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the bank statement"
    evaluators: [{ ResponseContains: "bank-statement" }, { ResponseContains: ".pdf" }]
  - inputs: "what should i call the scan of the safety audit?"
    evaluators: [{ ResponseContains: "safety-audit" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the school trip document"
    evaluators: [{ ResponseContains: "school-trip" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the phone contract paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "phone-contract" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the wine order"
    evaluators: [{ ResponseContains: "wine-order" }, { ResponseContains: ".pdf" }]
  - inputs: "what should i call the scan of the desk layout?"
    evaluators: [{ ResponseContains: "desk-layout" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the tax return document"
    evaluators: [{ ResponseContains: "tax-return" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the choir songs paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "choir-songs" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the pest control"
    evaluators: [{ ResponseContains: "pest-control" }, { ResponseContains: ".pdf" }]
  - inputs: "what should i call the scan of the lease renewal?"
    evaluators: [{ ResponseContains: "lease-renewal" }, { ResponseContains: ".pdf" }]
  - inputs: "need a file name for the travel costs document"
    evaluators: [{ ResponseContains: "travel-costs" }, { ResponseContains: ".pdf" }]
  - inputs: "saving the window quote paperwork to the shared drive, name it for me"
    evaluators: [{ ResponseContains: "window-quote" }, { ResponseContains: ".pdf" }]
  - inputs: "file name pls, it's the stock count"
    evaluators: [{ ResponseContains: "stock-count" }, { ResponseContains: ".pdf" }]
