"""Settings, errors, record schemas, standard codes and the built-in data. Internal."""
