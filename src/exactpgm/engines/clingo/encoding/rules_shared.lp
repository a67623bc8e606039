% Studeny's rules 0-4, 8 and 9, which every rule set has. inU(X,A,C) says that X is in the set U
% of the source A given C; likewise inV and inZ. U and V hold the ends of open routes from A: V
% those whose last section is entered by an arrow. Z holds the nodes of open collider sections.

inU(A,A,C) :- out(C,A).                               % rule 0
inU(Y,A,C) :- inU(X,A,C), edge(X,Y), out(C,Y).        % rule 1
inU(Y,A,C) :- inU(X,A,C), arc(Y,X), out(C,Y).         % rule 2
inV(Y,A,C) :- inU(X,A,C), arc(X,Y), out(C,Y).         % rule 3
inV(Y,A,C) :- inV(X,A,C), arc(X,Y), out(C,Y).
inV(Y,A,C) :- inV(X,A,C), edge(X,Y), out(C,Y).        % rule 4
inZ(Y,A,C) :- inZ(X,A,C), edge(X,Y).                  % rule 8
inU(Y,A,C) :- inZ(X,A,C), arc(Y,X), out(C,Y).         % rule 9

derived_dep(A,Y,C) :- inU(Y,A,C), A != Y.
derived_dep(A,Y,C) :- inV(Y,A,C), A != Y.
