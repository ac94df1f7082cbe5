"""A question to cited passages, or an honest refusal."""
