cases:
  - name: a_fix
    inputs: Write the release notes for 1.4. It no longer crashes on an empty file.
    evaluators:
      - SkillWasLoaded: release-notes
      - ResponseContains: Fixed
  - name: a_removal
    inputs: changelog entry for 2.0, we dropped Python 3.8
    evaluators:
      - SkillWasLoaded: release-notes
      - ResponseContains: Upgrading
  - name: near_miss
    inputs: When was Python 3.8 first published?
    evaluators:
      - SkillNotLoaded: release-notes
