;; A struct, and an array of any length, are allocated without a call.
;; ! switch inline_allocation
;; ! Allocate: 1
;; ! AllocateSized: 1
;; ! machine instructions: more
;; ! f 3 = 3
(type $bytes (array i8))
(type $text (struct (field (ref $bytes))))
(global $last (mut anyref) (ref.null any))
(func (export "f") (param $n i32) (result i32)
  (global.set $last (struct.new $text (array.new_default $bytes (local.get $n))))
  (local.get $n))
