% One LWF graph of each class, its largest: every arrow is protected, that is, covers an arrow
% of a complex.

protected(U,V) :- arc(U,V), complex(X,Y), anterior(U,X), anterior(Y,V).
:- arc(U,V), not protected(U,V).
