"""Earlier learners of LWF chain graphs, which prove nothing. See docs/heuristics.md."""
