"""From templates to ranked subjects and a decision."""
