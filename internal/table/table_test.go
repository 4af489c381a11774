package table

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func column(text, name string) ([]float64, error) {
	t, err := Parse("t.csv", []byte(text))
	if err != nil {
		return nil, err
	}
	i, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	return t.Numbers(i)
}

// Each holds 1234.5 and 0.07 in a column called value.
var savedForms = map[string]string{
	"clean":             "name,value\na,1234.5\nb,0.07\n",
	"no last newline":   "name,value\na,1234.5\nb,0.07",
	"CRLF and BOM":      "\ufeffvalue,name\r\n1234.5,a\r\n0.07,b\r\n",
	"CR":                "name,value\ra,1234.5\rb,0.07\r",
	"UTF-16":            "\xff\xfe" + strings.Join(strings.Split("n\tvalue\na\t1234.5\nb\t7%\n", ""), "\x00") + "\x00",
	"semicolons":        "name;value\na, b;1.234,5\nb, c;0,07\n",
	"hint":              "sep=;\r\nname;value\r\na;1234,5\r\nb;7 %\r\n",
	"tabs":              "name\tVALUE\n\"Big\" Joe\t1\u00a0234,5\nb\t7E-2\n",
	"quotes":            "\"name\",\"value\"\n\"a\n\"\"b\"\",\",\"$1,234.50\"\nb, \"7%\" \n",
	"title":             "Claims, 2024\n\nname,value,note\na,1234.5\nb,0.07,x\n",
	"padded title":      "Claims;;\nMade;2024;\n;;\nname;value;n\na;1234,5;1\n;;\nb;0,07;2\n;;\n",
	"title as wide":     "Claims, by year\n\nname,value\na,1234.5\nb,0.07\n",
	"gap under header":  "name,value\n\na,1234.5\nb,0.07\n",
	"joined files":      "name,value\na,1234.5\nname,value\nb,0.07\n",
	"index column":      ",value\n0,1234.5\n1,0.07\n",
	"years as names":    "value,2023,2024\n1234.5,1,2\n0.07,3,4\n",
	"trailing commas":   "name,value,\na,1234.5,\nb,0.07,\n",
	"one column":        "value\n1234,5\n0,07\n",
	"one under a title": "Claims\nvalue\n1234.5\n0.07\n",
	"under a year":      "2024\nname,value\na,1234.5\nb,0.07\n",
	"bare numbers":      "1234.5\n.07\n",
	"blanks":            "  n   value\n  1  1234.5 \n  2    0.07\n",
}

func TestSavedForms(t *testing.T) {
	for name, text := range savedForms {
		if got, err := column(text, "value"); err != nil || !slices.Equal(got, []float64{1234.5, 0.07}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestThreeDigitsAfterAMark(t *testing.T) {
	for text, want := range map[string]float64{
		"x,y\n1.234,1\n":           1.234,
		"x\ty\n1.234\t1\n":         1.234,
		"x;y\n1.234;0,5\n":         1234,
		"x;y\n1.234;0.5\n":         1.234,
		"x;y\n1,234;1\n0,5;1\n":    1.234,
		"x,y\n\"1,234\",0.5\n":     1234,
		"x,y\n\"(12,34,567)\",1\n": -1234567,
		"x;y\n−1'234.5 €;1\n2;3\n": -1234.5,
	} {
		if got, err := column(text, "x"); err != nil || got[0] != want {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
}

func TestMessages(t *testing.T) {
	for text, want := range map[string]string{
		"x;y\n1;1\n1.234;2\n":         `t.csv: row 3, column "x": "1.234" could be 1.234 or 1234`,
		"x,y\n\"1,234\",2\n":          `row 2, column "x": "1,234" could be 1.234 or 1234`,
		"x;y\n1,5;1\n2,5;1\n3.5;1":    `row 4, column "x": "3.5" has a decimal point`,
		"T\n\ny,x\n\"a\nb\",1\nc,\n":  `row 6, column "x": the cell is empty`,
		"y,x\na,NA\nb,1\n":            `row 2, column "x": "NA" is not a number`,
		"x\nNaN\n1\n2\n":              `row 2, column "x": "NaN" is not a number`,
		"x\n1\n1e999\n":               `"1e999" is not a number`,
		"y,x\na,1\nb,1,5\nc,2\n":      `row 3: "5" is in cell 3, but the table has 2 columns`,
		"y,x\na,1\n\"b,2\n":           `row 3: a quote opens here`,
		"y,x\na,1\nb,2\nTotal,3\n":    `row 4: this seems to be the total`,
		"y,x\n\"a,1\n\"b\",2\n":       `row 2: a quote opens here`,
		"1,5\n2,5\n":                  `could be one number or several`,
		"y,x\nTotal,3\na,1\nb,2\n":    `row 2: this seems to be the total`,
		"y,x\na,1\na Total,1\nb,2\n":  `row 3: this seems to be the total`,
		"z,y,x\n1,a,1\n,Subtotal,1\n": `row 3: this seems to be the total`,
		"100 200\n300 400\n":          `"100 200" could be one number or several`,
		"100 200\n300 400 500\n":      `"100 200" could be one number or several`,
		"x\n12ms\n2\n3\n":             `row 2, column "x": "12ms" is not a number`,
		"5\n1;2\n3;4\n":               `row 2: "2" is in cell 2`,
		"x\nSmith, John\nDoe, Jane\n": `"x" could be a title or the header`,
		"x,x\n1,2\n":                  `columns 1 and 2 are both called "x"`,
		"alpha,beta\n1,2\n":           `no column "x"; it has "alpha", "beta"`,
		"x,y\n":                       `holds no rows under its header`,
		"\n":                          `holds no rows`,
		"PK\x03\x04\x00":              `not plain text`,
	} {
		if _, err := column(text, "x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestABadFirstValueIsNoHeader(t *testing.T) {
	for _, first := range []string{"12ms", "12 kg", "1O", "O.5", "#N/A", "#NAME?", "NA", "-nan", "-Inf", "1e999", "1.2.3", "<5", "$5k", "--"} {
		if got, err := column(first+"\n2\n3\n", "value"); err == nil || !strings.Contains(err.Error(), Quote(first)) {
			t.Errorf("%s: got %v, %v", first, got, err)
		}
	}
	for _, name := range []string{"p99", "2024_sales", "wait", "O2", "%", "cost ($)", "時間"} {
		table, err := Parse("t.csv", []byte(name+"\n2\n3\n"))
		if err != nil || table.layout.Doubt != nil || table.Rows() != 2 || table.Names()[0] != name {
			t.Errorf("%s: got %+v, %v", name, table, err)
		}
	}
}

func TestBlanksInAndBetweenNumbers(t *testing.T) {
	for text, want := range map[string][]float64{
		"n value\n100 200\n300 400\n": {200, 400},
		"value\n100 200\n300 400\n":   {100200, 300400},
		"1 200\n950\n":                {1200, 950},
		"1\u00a0200\n3\u00a0400\n":    {1200, 3400},
		"7 %\n8 %\n":                  {0.07, 0.08},
	} {
		if got, err := column(text, "value"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestIsText(t *testing.T) {
	table, err := Parse("t.csv", []byte("name,n\na,1\n7,2O\nc,3\n"))
	if err != nil || !table.IsText(0) || table.IsText(1) || !slices.Equal(table.Texts(0), []string{"a", "7", "c"}) {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(12)), "fe"[r.IntN(2)], r.IntN(18), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := Comma.Number(strings.Replace(text, ".", ",", 1)); err != nil || got != want {
			t.Fatalf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestTheQuickWayAgreesWithTheFullOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		text := make([]byte, r.IntN(11))
		for i := range text {
			const alphabet = "0123456789012345678901234567890123456789....,-/:\x00\xb0\xae"
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		got, ok := Point.plain(string(text))
		if want, isNumber := Point.spelled(string(text)); ok && (!isNumber || got != want) {
			t.Fatalf("%q: got %v, want %v, %v", text, got, want, isNumber)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range savedForms {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		table, err := Parse("t.csv", text)
		if err != nil {
			return
		}
		for i := range table.Names() {
			numbers, _ := table.Numbers(i)
			if slices.ContainsFunc(numbers, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) || numbers != nil && table.IsText(i) {
				t.Fatalf("column %d reads as %v", i, numbers)
			}
		}
	})
}
