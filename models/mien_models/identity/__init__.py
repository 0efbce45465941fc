"""From templates to names: discriminants, fusion and the decision."""
