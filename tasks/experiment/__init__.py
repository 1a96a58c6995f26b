"""The paper's study, on a project's labeled rows."""
