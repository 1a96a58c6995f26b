"""Whether a math answer is equivalent to its reference. `judging.judge` is the way in.

A text is spelled one way (`spelling`), its final answer is found (`sentences`) and read as a value (`reading`), and the
values are compared (`comparing`). No text reaches a function that evaluates strings, in Python, SymPy or Pint.
"""
