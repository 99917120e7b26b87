"""Answers and bugs as text for people."""
