from kb.render.terminal_answer import answer_lines  # noqa: F401
