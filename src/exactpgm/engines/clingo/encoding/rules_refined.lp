% Rules 10 and 11 replace rules 5-7: a section enters Z at the first node that it has in C.

inZ(Y,A,C) :- inU(X,A,C), arc(X,Y), in(C,Y).          % rule 10
inZ(Y,A,C) :- inV(X,A,C), arc(X,Y), in(C,Y).
inZ(Y,A,C) :- inV(X,A,C), edge(X,Y), in(C,Y).         % rule 11
