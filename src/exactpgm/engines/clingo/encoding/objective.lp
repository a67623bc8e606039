% The three objectives. Each contradicted statement costs its weight, each edge may cost
% something too, and hard statements cannot be contradicted.
#defined dep/4. #defined indep/4. #defined hard_dep/3. #defined hard_indep/3. #defined edge_cost/1.

cost(W,dep(X,Y,C)) :- dep(X,Y,C,W), not derived_dep(X,Y,C).
cost(W,indep(X,Y,C)) :- indep(X,Y,C,W), derived_dep(X,Y,C).
cost(W,edge(X,Y)) :- edge_cost(W), adjacent(X,Y), X < Y.

:- hard_dep(X,Y,C), not derived_dep(X,Y,C).
:- hard_indep(X,Y,C), derived_dep(X,Y,C).

% Equal tuples count once, so each names its cause. The 0 keeps the level when nothing can cost.
#minimize { W@0,cost(Cause) : cost(W,Cause); 0@0 }.
