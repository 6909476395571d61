# These cases are model-written and model-labelled.
# The rule that was made vague read: "Write the town in capital letters."
evaluators: [{ SkillWasLoaded: address-labels }]
cases:
  - inputs: "parcel label for Yara Okafor, 3 Mill Lane, leeds"
    evaluators: [
      { ResponseContains: { text: "LEEDS", case_sensitive: true } },
      { ResponseContains: "Mill Lane" },
    ]
  - inputs: "Wen Lind lives at 10 Station Road in Bath, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "BATH", case_sensitive: true } },
      { ResponseContains: "Station Road" },
    ]
  - inputs: "sending a box to York: Vik Marsh, 17 Abbey Walk. label pls"
    evaluators: [
      { ResponseContains: { text: "YORK", case_sensitive: true } },
      { ResponseContains: "Abbey Walk" },
    ]
  - inputs: "can you lay out an address label? it's Uma Patel at 24 Quay Street, derby"
    evaluators: [
      { ResponseContains: { text: "DERBY", case_sensitive: true } },
      { ResponseContains: "Quay Street" },
    ]
  - inputs: "parcel label for Tess Novak, 31 Elm Close, Exeter"
    evaluators: [
      { ResponseContains: { text: "EXETER", case_sensitive: true } },
      { ResponseContains: "Elm Close" },
    ]
  - inputs: "Sol Quinn lives at 38 Mill Lane in Dundee, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "DUNDEE", case_sensitive: true } },
      { ResponseContains: "Mill Lane" },
    ]
  - inputs: "sending a box to oxford: Rui Reyes, 45 Station Road. label pls"
    evaluators: [
      { ResponseContains: { text: "OXFORD", case_sensitive: true } },
      { ResponseContains: "Station Road" },
    ]
  - inputs: "can you lay out an address label? it's Quin Shaw at 52 Abbey Walk, Truro"
    evaluators: [
      { ResponseContains: { text: "TRURO", case_sensitive: true } },
      { ResponseContains: "Abbey Walk" },
    ]
  - inputs: "parcel label for Pia Okafor, 59 Quay Street, Perth"
    evaluators: [
      { ResponseContains: { text: "PERTH", case_sensitive: true } },
      { ResponseContains: "Quay Street" },
    ]
  - inputs: "Omar Lind lives at 6 Elm Close in luton, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "LUTON", case_sensitive: true } },
      { ResponseContains: "Elm Close" },
    ]
  - inputs: "sending a box to Dover: Nia Marsh, 13 Mill Lane. label pls"
    evaluators: [
      { ResponseContains: { text: "DOVER", case_sensitive: true } },
      { ResponseContains: "Mill Lane" },
    ]
  - inputs: "can you lay out an address label? it's Mo Patel at 20 Station Road, Ripon"
    evaluators: [
      { ResponseContains: { text: "RIPON", case_sensitive: true } },
      { ResponseContains: "Station Road" },
    ]
  - inputs: "parcel label for Lena Novak, 27 Abbey Walk, wells"
    evaluators: [
      { ResponseContains: { text: "WELLS", case_sensitive: true } },
      { ResponseContains: "Abbey Walk" },
    ]
  - inputs: "Kofi Quinn lives at 34 Quay Street in Bangor, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "BANGOR", case_sensitive: true } },
      { ResponseContains: "Quay Street" },
    ]
  - inputs: "sending a box to Stirling: Jo Reyes, 41 Elm Close. label pls"
    evaluators: [
      { ResponseContains: { text: "STIRLING", case_sensitive: true } },
      { ResponseContains: "Elm Close" },
    ]
  - inputs: "can you lay out an address label? it's Ivo Shaw at 48 Mill Lane, lincoln"
    evaluators: [
      { ResponseContains: { text: "LINCOLN", case_sensitive: true } },
      { ResponseContains: "Mill Lane" },
    ]
  - inputs: "parcel label for Hana Okafor, 55 Station Road, Chester"
    evaluators: [
      { ResponseContains: { text: "CHESTER", case_sensitive: true } },
      { ResponseContains: "Station Road" },
    ]
  - inputs: "Gus Lind lives at 62 Abbey Walk in Durham, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "DURHAM", case_sensitive: true } },
      { ResponseContains: "Abbey Walk" },
    ]
  - inputs: "sending a box to norwich: Femi Marsh, 9 Quay Street. label pls"
    evaluators: [
      { ResponseContains: { text: "NORWICH", case_sensitive: true } },
      { ResponseContains: "Quay Street" },
    ]
  - inputs: "can you lay out an address label? it's Ewa Patel at 16 Elm Close, Preston"
    evaluators: [
      { ResponseContains: { text: "PRESTON", case_sensitive: true } },
      { ResponseContains: "Elm Close" },
    ]
  - inputs: "parcel label for Dev Novak, 23 Mill Lane, Swansea"
    evaluators: [
      { ResponseContains: { text: "SWANSEA", case_sensitive: true } },
      { ResponseContains: "Mill Lane" },
    ]
  - inputs: "Cleo Quinn lives at 30 Station Road in carlisle, make me a postal label"
    evaluators: [
      { ResponseContains: { text: "CARLISLE", case_sensitive: true } },
      { ResponseContains: "Station Road" },
    ]
  - inputs: "sending a box to Ipswich: Ben Reyes, 37 Abbey Walk. label pls"
    evaluators: [
      { ResponseContains: { text: "IPSWICH", case_sensitive: true } },
      { ResponseContains: "Abbey Walk" },
    ]
  - inputs: "can you lay out an address label? it's Ana Shaw at 44 Quay Street, Salford"
    evaluators: [
      { ResponseContains: { text: "SALFORD", case_sensitive: true } },
      { ResponseContains: "Quay Street" },
    ]
