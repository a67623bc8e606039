% The space of maximal ancestral graphs: no arrowhead points at an ancestor, and each
% non-adjacent pair has a separator.

:- ancestor(X,Y), arc(Y,X).
:- ancestor(X,Y), edge(X,Y).

% collides(X,V,Y,U): a path of colliders leads from X into U, among the ancestors of X, V and Y.
among(X,V,Y,U) :- node(X), node(V), node(Y), X < Y, ancestor(U,(X;V;Y)), U != X, U != Y.
head(X,Y) :- arc(X,Y).
head(X,Y) :- edge(X,Y).
collides(X,V,Y,U) :- among(X,V,Y,U), head(X,U).
collides(X,V,Y,U) :- among(X,V,Y,U), collides(X,V,Y,W), edge(W,U).
in_no_separator(X,V,Y) :- collides(X,V,Y,U), head(Y,U), not adjacent(X,Y).

:- in_no_separator(X,X,Y).
