% The user's conditioning sets. condition(S) declares one, and member(S,X) puts X in it.
#defined condition/1. #defined member/2.

set(own(S)) :- condition(S).
set(own(S)) :- member(S,_).
in(own(S),X) :- member(S,X).
connected(X,Y,S) :- derived_dep(X,Y,own(S)).
