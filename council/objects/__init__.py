"""This package settles an image object by object, under the six rules of docs/protocol.md.

grouping    1     which boxes are of one object
majority    2, 3  whether the raters settle it, and its gold box
cohesion    2     a majority that only a go-between holds together
twins       2     two objects in one place
attributes  3     the vote on each attribute
questions   4     what is asked about the rest
judging     5     the docket, and what the ballots decide
answers     6     what a person decides, with `marks`, `claims` and `after_review`
"""
