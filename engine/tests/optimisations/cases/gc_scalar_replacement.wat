;; A struct that a loop updates, the struct that holds it, and a short array are never allocated.
;; ! switch escape_analysis
;; ! Allocate: 0, off 3
;; ! f 4 = 15
(type $sum (sub (struct (field (mut i32)))))
(type $holder (struct (field structref)))
(type $numbers (array i32))
(func (export "f") (param $n i32) (result i32)
  (local $sum (ref null $sum))
  (local.set $sum (ref.cast (ref $sum) (struct.get $holder 0 (struct.new $holder (struct.new_default $sum)))))
  (loop $again
    (struct.set $sum 0 (local.get $sum) (i32.add (struct.get $sum 0 (local.get $sum)) (local.get $n)))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (array.get $numbers (array.new_fixed $numbers 2 (local.get $n) (struct.get $sum 0 (local.get $sum))) (i32.const 1))
  (i32.add (i32.const 5)))
