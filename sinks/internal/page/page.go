// Package page holds the one HTML page behind the report and the live view. Its scripts draw whatever JSON it is
// given, and put users' text nowhere but in text nodes.
//
// The folder uplot is uPlot 1.6.32, unchanged from its npm package.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
)

var (
	//go:embed uplot/LICENSE
	uplotLicence string
	//go:embed uplot/uPlot.iife.min.js
	uplotScript string
	//go:embed uplot/uPlot.min.css
	uplotStyle string
	//go:embed plots.js
	plotsScript string
	//go:embed page.js
	pageScript string
	//go:embed page.css
	pageStyle string
	//go:embed page.html
	layout string
)

// Data is what the page shows.
type Data struct {
	Run     json.RawMessage `json:"run,omitempty"`
	Cluster *Cluster        `json:"cluster,omitempty"`
	// While Live is set, the page follows the server's stream of events, each of which is another Data.
	Live bool `json:"live"`
}

// A Cluster is the rows of two tables.
type Cluster struct {
	Members [][]string `json:"members"`
	Jobs    [][]string `json:"jobs"`
	Shown   string     `json:"shown"` // the ID of the job in Run
	Error   string     `json:"error,omitempty"`
}

// Render makes the page, which needs no other file. A reader that runs no scripts shows the plain text.
func Render(title, plain string, data Data) ([]byte, error) {
	encoded, err := json.Marshal(data) // which escapes <, so nothing in it can end its element
	if err != nil {
		return nil, err
	}
	style := uplotStyle + pageStyle
	script := "/* uPlot\n" + uplotLicence + "*/\n" + uplotScript + plotsScript + pageScript
	connect := "'none'"
	if data.Live {
		connect = "'self'"
	}
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; connect-src %s; style-src %s; script-src %s",
		connect, digest(style), digest(script))
	return fmt.Appendf(nil, layout, policy, html.EscapeString(title), style, html.EscapeString(plain), encoded, script), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
