% Two maximal ancestral graphs are equivalent exactly when they have the same features.

feature((X,Y)) :- adjacent(X,Y), X < Y.
feature(triplex(X,V,Y)) :- in_no_separator(X,V,Y), adjacent(V,(X;Y)).
#project feature/1.
