"""The pieces of a fitted distribution: a module for each form, and the choice among them."""
