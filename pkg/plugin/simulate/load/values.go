package load

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// maxValue keeps thousandths within an int64.
	maxValue = 1e15
	// maxCellBytes and the three digits of an exponent keep a quantity cheap to parse.
	maxCellBytes = 64
)

// Value is the total demand on one metric.
type Value struct {
	// Milli is in thousandths.
	Milli int64
	// Failed is set if the metric could not be read.
	Failed bool
}

var (
	noValue        = []string{"", "nan", "null", "undefined", "n/a", "#n/a", "na"}
	startsAsNumber = regexp.MustCompile(`^[-+.,]*(\d|Inf)`)
	// quantity is digits, with any signs between them, and then an exponent or a unit.
	quantity = regexp.MustCompile(`^\+?([.,]?\d(?:[\d.,'’\p{Zs}]*\d)?)\.?(?:([eE][+-]?\d{1,3})|\p{Zs}?(?:([num])|([kKMGTP]i?)?B?))$`)
	// With either decimal sign, the other one or a space may set off groups of three digits.
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+)(\.\d+)?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+)(,\d+)?$`)
)

var errPercentage = errors.New("is a percentage, but a load is the total of all pods, such as 2.5 for cores or 3Gi for memory")

// Demand is a column as the demand on one metric.
type Demand struct {
	// Values has one for each of the load's rows.
	Values []Value
	// Unit is the one that the column's name gave to its plain numbers, if any.
	Unit string
}

// Demand parses the column.
func (c *Column) Demand(m Measure) (*Demand, error) {
	if c.parsed != nil {
		return &Demand{Values: c.parsed}, nil
	}
	u, err := c.unitFor(m)
	if err != nil {
		return nil, fmt.Errorf("column %.80q: %w", c.Name, err)
	}
	sign := c.decimalSign()
	values := make([]Value, len(c.cells))
	for i, cell := range c.cells {
		values[i], err = parseValue(cell, sign, u)
		if err != nil {
			return nil, fmt.Errorf("%s, column %.80q: %.40q %w", c.place(i), c.Name, cell, err)
		}
	}
	if c.reversed {
		slices.Reverse(values)
	}
	if c.isCounter(m, values) {
		return nil, fmt.Errorf("column %.80q is a counter, which adds up all use so far; export sum(rate(%.80s[2m])), or rename it if it is none", c.Name, c.bareName())
	}
	return &Demand{Values: values, Unit: u.name}, nil
}

// IsText reports whether the column has words and no number, so that it cannot be meant as a demand.
func (c *Column) IsText() bool {
	hasWords := false
	for _, cell := range c.cells {
		if isNoValue(cell) {
			continue
		}
		if startsAsNumber.MatchString(cell) {
			return false
		}
		hasWords = true
	}
	return hasWords
}

func isNoValue(cell string) bool { return slices.Contains(noValue, strings.ToLower(cell)) }

// decimalSign returns the sign of the first number that can be read only one way, or 0 if that does not settle it.
func (c *Column) decimalSign() rune {
	hasComma := false
	for _, cell := range c.cells {
		if len(cell) > maxCellBytes || !strings.ContainsAny(cell, ".,") {
			continue
		}
		if parts := quantity.FindStringSubmatch(cell); parts != nil {
			point, comma := withPoint.MatchString(parts[1]), withComma.MatchString(parts[1])
			switch {
			case point && !comma:
				return '.'
			case comma && !point:
				return ','
			}
			hasComma = hasComma || strings.Contains(cell, ",")
		}
	}
	if hasComma || c.pointMayGroup {
		return 0
	}
	return '.'
}

// parseValue returns an error that follows the cell in a sentence.
func parseValue(cell string, sign rune, named unit) (Value, error) {
	if len(cell) > maxCellBytes {
		return Value{}, fmt.Errorf("is longer than the limit of %d bytes", maxCellBytes)
	}
	parts := quantity.FindStringSubmatch(cell)
	switch {
	case parts != nil:
	case isNoValue(cell):
		return Value{Failed: true}, nil
	case strings.HasSuffix(cell, "%"):
		return Value{}, errPercentage
	case strings.HasPrefix(cell, "-") && quantity.MatchString(cell[1:]):
		return Value{}, errors.New("is negative, which no demand is; leave the cell empty for a failed metric")
	default:
		return Value{}, errors.New("is not a number or a quantity, such as 1.5, 250m or 2Gi; from Grafana, export without formatting")
	}
	number, err := plainDigits(parts[1], sign)
	if err != nil {
		return Value{}, err
	}
	exponent, suffix := parts[2], parts[3]+parts[4]
	switch suffix {
	case "K":
		suffix = "k"
	case "ki":
		suffix = "Ki"
	case "":
		suffix = named.suffix
	}
	if named.suffix != "" && suffix != named.suffix {
		return Value{}, fmt.Errorf("has a unit of its own, but the column's name says %s; keep one of the two", named.name)
	}
	if exponent != "" {
		// A quantity has an exponent or a suffix, but not both.
		expanded, _ := strconv.ParseFloat(number+exponent, 64)
		number = strconv.FormatFloat(expanded, 'f', -1, 64)
	}
	q, err := resource.ParseQuantity(number + suffix)
	if err != nil || q.AsApproximateFloat64() > maxValue {
		return Value{}, fmt.Errorf("is above the limit of %g", maxValue)
	}
	return Value{Milli: q.MilliValue()}, nil
}

// plainDigits returns a number without groups, and with a point for its decimal sign.
func plainDigits(number string, sign rune) (string, error) {
	switch {
	case sign == 0 && strings.ContainsAny(number, ".,"):
		return "", errors.New("may be a fraction or a number of thousands; write it without groups, as 1234, or with another number of decimals, as 1.2340")
	case sign == ',' && !withComma.MatchString(number):
		return "", errors.New("does not fit the decimal comma of the column's other numbers")
	case sign != ',' && !withPoint.MatchString(number):
		return "", errors.New("does not fit the decimal point of the column's other numbers")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == sign:
			return '.'
		case '0' <= r && r <= '9':
			return r
		default:
			return -1
		}
	}, number), nil
}

// ParseQuantity returns the thousandths of a quantity that is written as in a load.
func ParseQuantity(text string) (int64, error) {
	value, err := parseValue(strings.TrimSpace(text), '.', unit{})
	return value.Milli, err
}
