;; Where a test for a type has failed, so does one for its subtype.
;; ! switch constant_propagation
;; ! Branch: 1, off 2
;; ! f = 3
(type $shape (sub (struct)))
(type $square (sub $shape (struct (field i32))))
(global $thing (mut anyref) (ref.i31 (i32.const 5)))
(func (export "f") (result i32)
  (if (ref.test (ref $shape) (global.get $thing)) (then (return (i32.const 1))))
  (if (ref.test (ref $square) (global.get $thing)) (then (return (i32.const 2))))
  (i32.const 3))
