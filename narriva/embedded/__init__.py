"""The embedded engine: a statistical model that writes personas and predicts from them, with no language model.

A person's probabilities for a question have three parts:

- **The crowd**: everybody's shares, smoothed over like questions (`smoothing.py`).
- **Traits**: a few numbers that place the person among others. Factor analysis finds them (`factor_analysis.py`), and
  a multinomial logit for each question turns them into probabilities (`choice_model.py`).
- **Habits**: how the person departs from that on questions which share a context value, a grid or a word. This is a
  Gaussian process over questions, which counted statements observe (`habits.py`).

A last logit, the **link**, weighs the parts (`link.py`). Arrays over options are padded to the width of the widest
question, and questions with the same options list them in the same order.
"""
