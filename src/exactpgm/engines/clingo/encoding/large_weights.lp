% clingo holds each weight in 32 bits, also after adding up those of equivalent atoms. When the
% weights are large they come in numbered pieces, and each piece is charged to a chosen atom,
% which clingo does not merge with any other.
#defined dep_piece/5. #defined indep_piece/5.

owed(W,dep(X,Y,C,N)) :- dep_piece(X,Y,C,N,W), not derived_dep(X,Y,C).
owed(W,indep(X,Y,C,N)) :- indep_piece(X,Y,C,N,W), derived_dep(X,Y,C).
{ cost(W,Cause) } :- owed(W,Cause).
:- owed(W,Cause), not cost(W,Cause).
