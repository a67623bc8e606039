% complex(X,Y) says that X -> Y is an arrow of a complex X -> Y - ... - V <- Z.
% A walk along lines from Y keeps away from X until it meets a parent that is not adjacent to X.
% The shortest such walk has no chord, so chords need no test.

away(X,Y,Y) :- arc(X,Y).
away(X,Y,W) :- away(X,Y,V), edge(V,W), W != X, not adjacent(X,W).
complex(X,Y) :- away(X,Y,V), arc(Z,V), Z != X, not adjacent(X,Z).

% Two graphs are equivalent exactly when they have the same features.
feature((X,Y)) :- adjacent(X,Y), X < Y.
feature(complex(X,Y)) :- complex(X,Y).
#project feature/1.
