% triplex(X,Y,Z) is a collider at Y whose ends are not adjacent, in an AMP or MVR graph.

triplex(X,Y,Z) :- step(Y,L,X,_), step(Y,M,Z,_), collider(L,M), X < Z, not adjacent(X,Z).

% Two graphs are equivalent exactly when they have the same features.
feature((X,Y)) :- adjacent(X,Y), X < Y.
feature(triplex(X,Y,Z)) :- triplex(X,Y,Z).
#project feature/1.
