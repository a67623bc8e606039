% Separation in AMP, MVR and ancestral graphs. A route is open if it meets C at its colliders and nowhere
% else. arrives(Y,M,A,C) says that an open route from A reaches Y by an edge with the mark M at Y.

step(X,"tail",Y,"head") :- arc(X,Y).
step(X,"head",Y,"tail") :- arc(Y,X).
step(X,"line",Y,"line") :- edge(X,Y), model("amp").
step(X,"head",Y,"head") :- edge(X,Y), bidirected.
collider("head","head"; "head","line"; "line","head").

arrives(A,"tail",A,C) :- out(C,A).
arrives(Y,N,A,C) :- arrives(X,L,A,C), step(X,M,Y,N), collider(L,M), in(C,X).
arrives(Y,N,A,C) :- arrives(X,L,A,C), step(X,M,Y,N), not collider(L,M), out(C,X).

derived_dep(A,Y,C) :- arrives(Y,M,A,C), out(C,Y), A != Y.
