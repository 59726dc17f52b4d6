// Works Go's standard library and runtime: JSON, templates, regular expressions, the Go parser, compression,
// big integers, goroutines and the collector.
package main

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/format"
	"io"
	"math/big"
	"reflect"
	"regexp"
	"sort"
	"text/template"
)

//go:wasmimport bench start
func benchStart()

//go:wasmimport bench end
func benchEnd()

type Ship struct {
	Name   string
	Weight float64
	Ports  []int
}

func must[T any](value T, err error) T {
	check(err == nil, fmt.Sprint(err))
	return value
}

func check(holds bool, what string) {
	if !holds {
		panic(what)
	}
}

func fleet(size int) []Ship {
	ships := make(chan Ship)
	go func() {
		state := uint32(1)
		for i := 0; i < size; i++ {
			state = state*1664525 + 1013904223
			ships <- Ship{fmt.Sprintf("ship%x", state>>8), float64(state%9000) / 8, []int{i, int(state % 97)}}
		}
		close(ships)
	}()
	var all []Ship
	for ship := range ships {
		all = append(all, ship)
	}
	sort.SliceStable(all, func(a, b int) bool { return all[a].Weight < all[b].Weight })
	return all
}

func main() {
	benchStart()
	ships := fleet(2500)
	text := must(json.Marshal(ships))
	var decoded []Ship
	check(json.Unmarshal(text, &decoded) == nil && reflect.DeepEqual(ships, decoded), "JSON round trip")
	fmt.Printf("json %x\n", sha256.Sum256(text))

	fmt.Println("matches", len(regexp.MustCompile(`ship[a-f]+\d|\d+\.[15]`).FindAll(text, -1)))

	var source bytes.Buffer
	functions := "package p\n{{range .}}func {{.Name}}(x int)int{if x>{{index .Ports 1}}{return x*2};return 0}\n{{end}}"
	check(must(template.New("").Parse(functions)).Execute(&source, ships[:400]) == nil, "template")
	fmt.Printf("source %x\n", sha256.Sum256(must(format.Source(source.Bytes()))))

	var packed bytes.Buffer
	writer := must(flate.NewWriter(&packed, 6))
	must(writer.Write(text))
	check(writer.Close() == nil && bytes.Equal(must(io.ReadAll(flate.NewReader(&packed))), text), "flate round trip")

	fmt.Printf("factorial %x\n", sha256.Sum256([]byte(new(big.Int).MulRange(1, 8000).String())))
	benchEnd()
}
