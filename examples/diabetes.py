"""Writes diabetes.csv, the table of the README and the tutorial, from scikit-learn's copy.

It has 442 patients, with measurements at baseline and the disease's progression a year later
(Efron, Hastie, Johnstone and Tibshirani 2004).
"""

from sklearn.datasets import load_diabetes

NAMES = {"s2": "ldl", "s3": "hdl", "s5": "triglycerides", "s6": "glucose", "target": "progression"}

table = load_diabetes(as_frame=True, scaled=False).frame
# Total cholesterol, and its ratio to HDL, follow from the other lipids.
table.drop(columns=["s1", "s4"]).rename(columns=NAMES).to_csv("diabetes.csv", index=False)
