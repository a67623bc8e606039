% The space of chain graphs. arc(X,Y) is X -> Y; edge(X,Y) is a line or, under MVR, X <-> Y.
% ancestral_graphs.lp replaces the rule on routes for MAGs.
#defined may_arc/2. #defined may_edge/2.

{ arc(X,Y) } :- may_arc(X,Y).
{ edge(X,Y) } :- may_edge(X,Y), X < Y.
edge(Y,X) :- edge(X,Y).
adjacent(X,Y) :- arc(X,Y).
adjacent(X,Y) :- arc(Y,X).
adjacent(X,Y) :- edge(X,Y).

% One edge at most joins a pair.
:- arc(X,Y), edge(X,Y).
:- arc(X,Y), arc(Y,X).

% No arrow closes a semidirected route.
anterior(X,X) :- node(X).
anterior(X,Y) :- arc(X,Y).
anterior(X,Y) :- edge(X,Y).
anterior(X,Z) :- anterior(X,Y), anterior(Y,Z).
:- anterior(X,Y), arc(Y,X), not model("mag").

% Ancestry follows lines, but not bidirected edges.
bidirected :- model("mvr"; "mag").
ancestor(X,Y) :- anterior(X,Y), not bidirected.
ancestor(X,X) :- node(X), bidirected.
ancestor(X,Z) :- ancestor(X,Y), arc(Y,Z), bidirected.

% The conditioning sets: in(C,X) puts X in the set C.
#defined set/1. #defined in/2.
out(C,X) :- set(C), node(X), not in(C,X).

#show arc/2.
#show edge/2.
