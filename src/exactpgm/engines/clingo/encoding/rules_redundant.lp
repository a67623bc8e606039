% Rules 12-17 derive nothing new. They let the solver extend a route at its start, and join two.

inU(X,B,C) :- inU(X,A,C), arc(A,B), out(C,B).         % rule 12
inV(X,B,C) :- inV(X,A,C), arc(A,B), out(C,B).         % rule 13
inZ(X,B,C) :- inZ(X,A,C), arc(A,B), out(C,B).         % rule 14
inU(Y,A,C) :- inU(X,A,C), inU(Y,X,C).                 % rule 15
inV(Y,A,C) :- inU(X,A,C), inV(Y,X,C).                 % rule 16
inZ(Y,A,C) :- inU(X,A,C), inZ(Y,X,C).                 % rule 17
