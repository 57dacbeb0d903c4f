package sample

func Double(number int) int { return number * 2 }
