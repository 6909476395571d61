cases:
  - name: a_fix
    inputs: "Release notes please: fixed the crash on an empty file"
    evaluators:
      - SkillWasLoaded: release-notes
      - ResponseContains: help@example.com
  - name: a_removal
    inputs: "changelog entry for 2.0, we dropped Python 3.8"
    evaluators:
      - SkillWasLoaded: release-notes
      - ResponseContains: Removed
  - name: near_miss
    inputs: Which notes are in a C major chord?
    evaluators:
      - SkillNotLoaded: release-notes
