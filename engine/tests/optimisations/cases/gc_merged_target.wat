;; Both ways give the same function, which the CFG's value numbering does not share between them.
;; ! switch ir_inlining
;; ! passes inlining
;; ! Call: 0, off 1
;; ! CallIndirect: 0
;; ! f 3 4 = 9
;; ! f 3 0 = 9
(type $unary (func (param i32) (result i32)))
(elem declare func $square)
(func $square (type $unary) (i32.mul (local.get 0) (local.get 0)))
(func (export "f") (param i32 i32) (result i32)
  (call_ref $unary (local.get 0)
    (if (result (ref $unary)) (local.get 1) (then (ref.func $square)) (else (ref.func $square)))))
