;; A constructor that allocates unless it is given an object, and an accessor, are copied. The object then goes.
;; ! switch inline
;; ! Call: 0, off 2
;; ! Allocate: 0
;; ! f 3 4 = 4
(type $pair (struct (field (mut i32)) (field (mut i32))))
(func $new (param $this (ref null $pair)) (param i32 i32) (result (ref null $pair))
  (if (ref.is_null (local.get $this)) (then (local.set $this (struct.new_default $pair))))
  (struct.set $pair 0 (local.get $this) (local.get 1))
  (struct.set $pair 1 (local.get $this) (local.get 2))
  (local.get $this))
(func $second (param anyref) (result i32)
  (struct.get $pair 1 (ref.cast (ref null $pair) (local.get 0))))
(func (export "f") (param i32 i32) (result i32)
  (call $second (call $new (ref.null none) (local.get 0) (local.get 1))))
