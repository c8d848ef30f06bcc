"""Count, measure, classify and grade seeds and rice panicles."""
