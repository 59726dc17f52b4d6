;; The second test for null is decided, and its phi gone, in time for the test behind it to decide the cast.
;; ! switch constant_propagation
;; ! TrapIf.not[CastFailure]: 0, off 1
;; ! f = 7
(type $box (struct (field i32)))
(global $any (mut anyref) (struct.new $box (i32.const 7)))
(func (export "f") (result i32) (local $x anyref)
  (if (ref.is_null (local.tee $x (global.get $any))) (then (return (i32.const 0))))
  (if (result i32)
    (if (result i32) (ref.is_null (local.get $x)) (then (i32.const 0)) (else (ref.test (ref $box) (local.get $x))))
    (then (struct.get $box 0 (ref.cast (ref null $box) (local.get $x))))
    (else (i32.const 1))))
