% Studeny's rules 5-7 fill Z by way of W, the nodes of every section entered by an arrow.

inW(Y,A,C) :- inU(X,A,C), arc(X,Y).                   % rule 5
inW(Y,A,C) :- inV(X,A,C), arc(X,Y).
inW(Y,A,C) :- inW(X,A,C), edge(X,Y).                  % rule 6
inZ(X,A,C) :- inW(X,A,C), in(C,X).                    % rule 7
