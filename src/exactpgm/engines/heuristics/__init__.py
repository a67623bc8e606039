"""Earlier learners of LWF chain graphs, which prove nothing. See docs/methods/heuristics.md."""
