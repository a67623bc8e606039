% What the model and the user ask of the graph. (In)dependences are hard statements.
#defined must_join/2. #defined max_parents/2. #defined max_neighbours/2.
#defined must_precede/2. #defined must_not_precede/2. #defined no_immorality/3.

:- arc(X,Y), not may_arc(X,Y).
:- edge(X,Y), not may_edge(X,Y).
:- must_join(X,Y), not adjacent(X,Y).
:- max_parents(Y,K), #count { X : arc(X,Y) } > K.
:- max_neighbours(Y,K), #count { X : edge(X,Y) } > K.
:- must_precede(X,Y), not ancestor(X,Y).
:- must_not_precede(X,Y), ancestor(X,Y).
:- no_immorality(X,Y,Z), arc(X,Y), arc(Z,Y), not adjacent(X,Z).
